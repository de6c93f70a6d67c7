"""The experiments of the ISNCA paper (Jayavelu, Aasgaard and Bar 2015), and its claims."""

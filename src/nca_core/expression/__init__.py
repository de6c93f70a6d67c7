"""From measured values to log ratios and differentially expressed genes."""

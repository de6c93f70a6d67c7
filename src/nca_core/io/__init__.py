"""Files and downloads: the only place where the library touches a disk or a network."""

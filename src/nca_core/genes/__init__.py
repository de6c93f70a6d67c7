"""Gene ids: their type and species, former symbols and orthologues."""

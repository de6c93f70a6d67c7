"""What the Snakemake workflow needs from the library, besides the science."""

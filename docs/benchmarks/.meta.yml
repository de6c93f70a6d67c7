# A search should find how to use a thing before how it was measured.
search: {boost: 0.2}

# What a link set is made from.


def link_files(wildcards):
    link_set = CONFIG.links[wildcards.link_set]
    return {"sources": [source_file(name) for name in link_set.sources()], "own": link_set.files()}


def link_settings(*keys):
    """A param with these settings of the link set, beside those that decide its data."""

    def settings(wildcards):
        link_set = CONFIG.links[wildcards.link_set]
        return link_set.inputs() | {key: link_set.plain()[key] for key in keys}

    return settings

JUMBO = 9000
uses = []


def skip_because(section, reason):
    section.skipped(reason)

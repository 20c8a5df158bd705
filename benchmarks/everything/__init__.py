"""Every route, tool, command, page and Python call, on a small store and a large one."""

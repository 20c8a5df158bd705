from pilothouse.mcp.operations.operation import Operation

OPERATIONS: list[Operation] = []

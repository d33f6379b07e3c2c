chandler_program(chandler PRIVATE chandler_cli)

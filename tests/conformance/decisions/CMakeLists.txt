chandler_test(conformance_decisions PRIVATE chandler_solve PkgConfig::re2)

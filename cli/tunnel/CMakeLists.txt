chandler_library(chandler_tunnel PUBLIC chandler_kube PRIVATE Boost::headers Threads::Threads)

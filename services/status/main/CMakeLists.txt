chandler_program(chandler-status PRIVATE chandler_server chandler_status_api)
chandler_embed(chandler-status clusteroperators "${PROJECT_SOURCE_DIR}/deploy/helm/chandler/crds/clusteroperators.yaml")

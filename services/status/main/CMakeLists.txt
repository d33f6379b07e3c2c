chandler_program(chandler-status PRIVATE chandler_adoption chandler_csv_conditions chandler_server chandler_status_api)
chandler_embed(chandler-status clusteroperators "${PROJECT_SOURCE_DIR}/deploy/helm/chandler/definitions/clusteroperators.yaml")
chandler_embed(chandler-status operatorconditions
  "${PROJECT_SOURCE_DIR}/deploy/helm/chandler/definitions/operatorconditions.yaml")
chandler_embed(chandler-status operators "${PROJECT_SOURCE_DIR}/deploy/helm/chandler/definitions/operators.yaml")

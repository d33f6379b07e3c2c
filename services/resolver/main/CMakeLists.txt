chandler_program(chandler-resolver
  PRIVATE chandler_catalog_http chandler_controllers chandler_preview chandler_reporter chandler_resolver_api chandler_server)
foreach(crd clustercatalogs clusterextensions clusterobjectdeployments clusterobjectsets bundledeployments
    v1alpha1-operators)
  chandler_embed(chandler-resolver ${crd} "${PROJECT_SOURCE_DIR}/deploy/helm/chandler/definitions/${crd}.yaml")
endforeach()

schema: olm.deprecations
package: greeter
entries:
  - reference: {schema: olm.package}
    message: Greeter is no longer maintained.

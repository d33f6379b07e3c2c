# The catalog while 1.0.0 is the only release. scripts/demo fills in REGISTRY.
schema: olm.package
name: greeter
defaultChannel: stable
---
schema: olm.channel
package: greeter
name: stable
entries:
  - name: greeter.v1.0.0
---
schema: olm.bundle
package: greeter
name: greeter.v1.0.0
image: REGISTRY/greeter/bundle:1.0.0
properties:
  - {type: olm.package, value: {packageName: greeter, version: 1.0.0}}

{schema: olm.package, name: p, defaultChannel: s}
---
{schema: olm.channel, package: p, name: s, entries: [{name: a}, {name: b, replaces: a, skips: [c], skipRange: ">=0.1.0 <1.1.0"}]}
---
{schema: olm.bundle, package: p, name: a, image: r.test/a, properties: [{type: olm.package, value: {packageName: p, version: 1.0.0}}]}
---
schema: olm.bundle
package: p
name: b
image: &image r.test/b
relatedImages: [{image: *image}]
properties:
  - {type: olm.package, value: {packageName: p, version: 1.1.0-rc.1+2}}
  - {type: olm.gvk, value: {group: g, version: v1, kind: K}}
  - {type: olm.package.required, value: {packageName: q, versionRange: ">=1.0.0"}}
---
{schema: olm.deprecations, package: p, entries: [{reference: {schema: olm.bundle, name: a}, message: m}]}

# Turns the records of bench/scale into a table, with a column for each stage.
include "figures";

def rows: [
  ["Getting there: time, our CPU, requests", "growth", ["ms", "cpuMs", "requests"]],
  ["Settled memory: PSS, its anonymous part", "memory", ["pssMiB", "anonMiB"]],
  ["PSS of the watcher, the resolver, status", "memory", ["watcherPssMiB", "resolverPssMiB", "statusPssMiB"]],
  ["One install: time, CPU, requests", "install", ["ms", "cpuMs", "requests"]],
  ["One upgrade by catalog: the same", "upgrade", ["ms", "cpuMs", "requests"]],
  ["One repair: the same", "repair", ["ms", "cpuMs", "requests"]],
  ["A restart: time, requests, writes", "restart", ["ms", "requests", "writes"]]
];

. as $records | (map(.side) | reduce .[] as $side ([]; . - [$side] + [$side])) as $stages |
([""] + $stages | table_row), "|---|---|---|---|",
(rows[] as [$title, $work, $fields] |
  [$title] + [$stages[] as $stage | $records | map(select(.side == $stage)) |
    [$fields[] as $field | median($work; $field) | values | shown($field)] | join(", ")] | table_row)

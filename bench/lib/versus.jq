# Turns the records of bench/versus into a table. Each ratio is to the better of the peer's runtimes.
include "figures";

# What is shown, the work, its field, and the goal: a ratio, 0 for "none at all", or null.
def rows: [
  ["100 installs, until all are Installed", "fleet", "ms", 5],
  ["The same: controller CPU, until quiet", "fleet", "cpuMs", 20],
  ["The same: API requests", "fleet", "requests", 3],
  ["The same: writes among them", "fleet", "writes", null],
  ["The same: the API server's CPU", "fleet", "apiCpuMs", null],
  ["Settled memory: PSS", "memory", "pssMiB", 4],
  ["The same: its anonymous part", "memory", "anonMiB", 4],
  ["A catalog update, until one package is upgraded", "upgrade", "ms", 10],
  ["The same: API requests", "upgrade", "requests", 10],
  ["A restart with 100 installed, until quiet", "restart", "ms", 10],
  ["The same: writes but for Leases", "restart", "writes", 0],
  ["One install", "install", "ms", 2],
  ["`community-v4.20`, from create to Serving", "serve", "ms", 2],
  ["A deleted object is back", "repair", "ms", 2],
  ["One decision: `kepler-operator`", "DecideKepler", "ms", 100],
  ["One decision: `dell-csm-operator`", "DecideDellCsm", "ms", 100],
  ["Read and render `eclipse-che` 7.121.0", "RenderEclipseChe", "ms", 2],
  ["CRD check, `opentelemetry-operator` 0.156.0 to 0.157.0", "CheckCrd", "ms", 10]
];

def verdict($own; $peer; $goal):
  if $peer == null then ["", ""]
  elif $goal == 0 then ["", if $own == 0 then "None: met" else "None: **missed**" end]
  else ($peer / $own) as $ratio |
    ["\($ratio | short)x", if $goal == null then "" elif $ratio >= $goal then "\($goal)x: met" else "\($goal)x: **missed**" end]
  end;

. as $records |
(["Work", "Chandler", "OLM v1, Helm", "OLM v1, revisions", "Gain", "Goal"] | table_row), "|---|---|---|---|---|---|",
(rows[] as [$title, $work, $field, $goal] |
  [("Chandler", "helm", "revisions") as $side | $records | map(select(.side == $side)) | median($work; $field)] |
  [$title] + map(shown($field)) + verdict(.[0]; .[1:] | min; $goal) | table_row)

# The median of one field over the records of one work; null if there are none.
def median($work; $field): map(select(.work == $work) | .[$field]) | sort | .[length / 2 | floor];

# Three significant digits.
def short: if . == 0 then 0 else pow(10; 2 - (fabs | log10 | floor)) as $scale | (. * $scale | round) / $scale * 1e6 | round / 1e6 end;

def shown($field):
  if . == null then ""
  elif $field | endswith("MiB") then "\(short) MiB"
  elif $field | test("[mM]s$") | not then tostring
  elif . >= 1000 then "\(. / 1000 | short) s"
  elif . >= 1 then "\(short) ms"
  else "\(. * 1000 | short) µs"
  end;

def table_row: "| \(join(" | ")) |";

#!/bin/sh
set -eu

while item=$(muster item claim); do
  if name=$(muster item show "$item" --field data.name); then
    echo "Hello, $name!"
    muster item complete "$item" --set greeted="$name"
  else
    muster item fail "$item" --business "There is nobody to greet."
  fi
done

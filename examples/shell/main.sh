#!/bin/sh
# Should a command fail, the script ends and its item is abandoned, for a person to look at.
set -eu

while item=$(muster item claim); do
  amount=$(muster item show "$item" --field data.amount)
  case $amount in
    -*) muster item fail "$item" --business "The amount is negative." ;;
    *)
      muster lock run ledger -- echo "Posting $amount"
      muster item complete "$item" --set posted="$amount"
      ;;
  esac
done

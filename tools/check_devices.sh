#!/bin/sh
# Says which devices the tests leave out here, and fails if one of those is among the arguments.
set -eu
cd "$(dirname "$0")/.."

present=$(build/bin/tessel devices)
status=0
for device in cpu cuda emulator vulkan webgpu; do
  if echo "$present" | grep -q "^$device:"; then continue; fi
  case " $* " in
    *" $device "*)
      echo "$0: error: the $device device is required, and was left out" >&2
      status=1 ;;
    *) echo "The tests left out the $device device, which this build does not find here" ;;
  esac
done
exit $status

#!/bin/sh
# Says which cases and devices the tests have left out here, and fails if one of those devices is
# among the arguments.
set -eu
cd "$(dirname "$0")/.."

log=build/Testing/Temporary/LastTest.log
awk '/^[0-9]+\/[0-9]+ Test: / { suite = $3 }
     /^\[  SKIPPED \] [0-9]+ tests?,/ { print suite " skipped " $4 }
     /^OK \(skipped=/ { gsub(/[^0-9]/, ""); print suite " skipped " $0 }' $log
echo "$log gives the reason for each case that was skipped"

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

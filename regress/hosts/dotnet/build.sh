#!/usr/bin/env bash
# build.sh FOLDER PROJECT CONFIGURATION: installs the .NET SDK into FOLDER/sdk, and builds the
# project into FOLDER/NAME, unless that is up to date. Tests may call it side by side.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
name=$(basename "$2" .csproj)
mkdir -p "$1"
exec 9>"$1/lock"
flock 9
sdk=$("$here/../../../ci/setup" "$here/environment.yml" "$1/sdk")
if [[ -e $1/$name/built && -z $(find "$(dirname "$2")" -newer "$1/$name/built") ]]; then exit; fi
export DOTNET_CLI_HOME=$1/home DOTNET_CLI_TELEMETRY_OPTOUT=1
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=0
"$sdk/lib/dotnet/dotnet" build "$2" --disable-build-servers --configuration "$3" \
  --artifacts-path "$1/artifacts" --output "$1/$name"
touch "$1/$name/built"

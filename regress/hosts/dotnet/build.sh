#!/usr/bin/env bash
# build.sh FOLDER: installs the .NET SDK into FOLDER/sdk, and builds the host as FOLDER/Host.dll.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
sdk=$("$here/../../../ci/setup" "$here/environment.yml" "$1/sdk")
export DOTNET_CLI_HOME=$1/home DOTNET_CLI_TELEMETRY_OPTOUT=1 
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=0
"$sdk/lib/dotnet/dotnet" build "$here/Host.csproj" --disable-build-servers \
  --artifacts-path "$1/artifacts" --output "$1"

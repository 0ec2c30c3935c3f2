#!/bin/sh
# Builds the release archives of the checks command, and their checksums:
#
#     scripts/release.sh v1.2.3 [OS/ARCH ...]
#
# They go to dist/, or to $DIST.
set -eu
version=${1:?usage: scripts/release.sh VERSION [OS/ARCH ...]}
case $version in *[!A-Za-z0-9.+-]*) echo "release: $version is not a version" >&2 && exit 2 ;; esac
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
cd "$(dirname "$0")/.."
mkdir -p "${DIST:=dist}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/checks" ./cmd/checks
mkdir "$work/completions"
for shell in bash zsh fish powershell; do
	"$work/checks" completion $shell >"$work/completions/checks.$shell"
done

for target; do
	os=${target%/*} arch=${target#*/}
	name=checks_${version}_${os}_$arch
	mkdir "$work/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -o "$work/$name/" \
		-ldflags "-s -w -X $(go list ./cmd/checks/cli).releaseVersion=$version" ./cmd/checks
	cp -R README.md CHANGELOG.md docs "$work/completions" "$work/$name/"
	tar -C "$work" -czf "$DIST/$name.tar.gz" "$name"
	echo "$DIST/$name.tar.gz"
done

cd "$DIST"
if command -v sha256sum >/dev/null; then sum=sha256sum; else sum="shasum -a 256"; fi
$sum "checks_${version}_"*.tar.gz >"checks_${version}_checksums.txt"

# Compiles the standard packages that most programs import, which is nearly all of a build.
# Go's usual cache can't hold them, since it must be writable and each sandbox starts empty.
# A build uses these only if it has the same two variables, and compiles any others itself.
GOCACHE=/tmp/go-cache CGO_ENABLED=0 GODEBUG=installgoroot=all go install \
    $(go list -e -deps -f '{{if not .Error}}{{.ImportPath}}{{end}}' \
        bufio bytes cmp container/... encoding/csv encoding/json errors flag fmt io/... log maps \
        math/... os regexp slices sort strconv strings sync/... time unicode/...)
rm -rf /tmp/go-cache /root/.cache /root/.config

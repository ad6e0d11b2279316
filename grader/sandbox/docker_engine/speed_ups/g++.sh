# Precompiles the two headers that most programs start with, which is half of a build.
# GCC finds these by itself, and ignores them if a build's options or macros don't match.
for header in /usr/include/c++/*/iostream /usr/include/*/c++/*/bits/stdc++.h; do
    g++ -w -fsigned-char -pthread -x c++-header "$header" -o /tmp/header.gch
    mv /tmp/header.gch "$header.gch"
done

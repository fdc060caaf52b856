FROM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=
RUN CGO_ENABLED=0 GOFLAGS=-trimpath OUTPUT=/out hack/build-go.sh

# The Deployment needs bash, and the trusted CA bundle starts from this image's.
FROM registry.access.redhat.com/ubi9/ubi-minimal:latest
COPY --from=build /out/ /usr/bin/
USER 65534
CMD ["/usr/bin/cluster-network-operator", "start"]

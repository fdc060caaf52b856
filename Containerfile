# For hack/build-image.sh: the programs on a base that has a shell. The release's image comes from make dist.
FROM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=
RUN CGO_ENABLED=0 GOFLAGS=-trimpath OUTPUT=/out hack/build-go.sh
RUN CGO_ENABLED=0 go run -trimpath ./hack/dist -licenses /licenses

# A Deployment copied from an earlier release starts through bash. The trusted CA bundle starts from this image's.
FROM registry.access.redhat.com/ubi9/ubi-minimal:latest
COPY --from=build /out/ /usr/bin/
COPY --from=build /licenses/ /licenses/
USER 65534
CMD ["/usr/bin/cluster-network-operator", "start"]

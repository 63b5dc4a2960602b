ARG GO_IMAGE=docker.io/library/golang:1.26

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
# Without the tag, gRPC's debug pages bring in html/template, which makes the linker keep every exported method.
RUN CGO_ENABLED=0 go build -tags grpcnotrace -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /out/turnguard ./cmd/turnguard

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/turnguard /usr/local/bin/turnguard
USER 65532:65532
# Loopback is of no use in a container, and the health check needs the admin listener.
# The page opens once TURNGUARD_ADMIN_TOKEN is set too.
ENV PATH=/usr/local/bin TURNGUARD_LISTEN=:8787 TURNGUARD_ADMIN=:8788
EXPOSE 8787 8788
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s CMD ["turnguard", "health"]
ENTRYPOINT ["turnguard"]
CMD ["serve"]

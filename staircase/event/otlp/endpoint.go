package otlp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An endpoint is where one signal goes.
type endpoint struct {
	url, protocol string
	headers       map[string]string
	client        *http.Client
}

// newEndpoint reads the variables of a signal, "traces" or "metrics". It returns
// nil if they do not ask for it.
func newEndpoint(getenv func(string) string, signal, grpcService string) (_ *endpoint, err error) {
	const prefix = "OTEL_EXPORTER_OTLP_"
	own := prefix + strings.ToUpper(signal) + "_"
	setting := func(name string) string { return cmp.Or(getenv(own+name), getenv(prefix+name)) }
	exporters := strings.ToLower(getenv("OTEL_" + strings.ToUpper(signal) + "_EXPORTER"))
	if !strings.Contains(exporters, "otlp") && (exporters != "" || setting("ENDPOINT") == "") {
		return nil, nil
	}

	e := &endpoint{url: getenv(own + "ENDPOINT"), protocol: cmp.Or(strings.ToLower(setting("PROTOCOL")), "http/protobuf")}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	switch e.protocol {
	case "http/protobuf", "http/json":
		base := cmp.Or(getenv(prefix+"ENDPOINT"), "http://localhost:4318")
		e.url = cmp.Or(e.url, strings.TrimSuffix(base, "/")+"/v1/"+signal)
	case "grpc":
		base := cmp.Or(setting("ENDPOINT"), "http://localhost:4317")
		if bare := !strings.Contains(base, "://"); bare && strings.EqualFold(setting("INSECURE"), "true") {
			base = "http://" + base
		} else if bare {
			base = "https://" + base
		}
		e.url = strings.TrimSuffix(base, "/") + "/opentelemetry.proto.collector." + grpcService + "/Export"
		transport.Protocols = new(http.Protocols)
		transport.Protocols.SetHTTP2(true)
		transport.Protocols.SetUnencryptedHTTP2(true)
	default:
		return nil, fmt.Errorf("%sPROTOCOL must be http/protobuf, http/json or grpc, not %q", prefix, e.protocol)
	}
	// Neither an address nor a header is quoted, as both may hold a credential.
	if u, err := url.Parse(e.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%sENDPOINT must be a URL that starts with http:// or https://", prefix)
	}
	if e.headers, err = pairs(setting("HEADERS")); err != nil {
		return nil, fmt.Errorf("%sHEADERS: %w", prefix, err)
	}
	if transport.TLSClientConfig, err = certificates(setting); err != nil {
		return nil, fmt.Errorf("the certificates for %s: %w", signal, err)
	}
	timeout, err := strconv.ParseUint(cmp.Or(setting("TIMEOUT"), "10000"), 10, 31)
	if err != nil {
		return nil, fmt.Errorf("%sTIMEOUT must be a number of milliseconds", prefix)
	}
	e.client = &http.Client{
		Transport: transport, Timeout: time.Duration(timeout) * time.Millisecond,
		// A redirect would take the headers to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return e, nil
}

// pairs reads "key=value,key=value", whose values may be percent-encoded.
func pairs(list string) (map[string]string, error) {
	all := map[string]string{}
	for item := range strings.SplitSeq(list, ",") {
		key, value, ok := strings.Cut(item, "=")
		value, err := url.PathUnescape(strings.TrimSpace(value))
		if key = strings.TrimSpace(key); ok && key != "" && err == nil {
			all[key] = value
		} else if strings.TrimSpace(item) != "" {
			return nil, errors.New("write key=value, with commas between and any % encoded")
		}
	}
	return all, nil
}

func certificates(setting func(string) string) (*tls.Config, error) {
	config := new(tls.Config)
	if file := setting("CERTIFICATE"); file != "" {
		pem, err := os.ReadFile(file)
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, cmp.Or(err, errors.New(file+" holds no PEM certificate"))
		}
	}
	if file := setting("CLIENT_CERTIFICATE"); file != "" {
		pair, err := tls.LoadX509KeyPair(file, setting("CLIENT_KEY"))
		config.Certificates = []tls.Certificate{pair}
		return config, err
	}
	return config, nil
}

// send posts a request, and twice more if the receiver says that it is busy.
func (e *endpoint) send(ctx context.Context, request message) error {
	for pause := 200 * time.Millisecond; ; pause *= 2 {
		busy, err := e.post(ctx, request)
		if !busy || pause > 400*time.Millisecond {
			return err
		}
		time.Sleep(pause)
	}
}

func (e *endpoint) post(ctx context.Context, request message) (busy bool, err error) {
	body, contentType := request.protobuf(), "application/x-protobuf"
	switch e.protocol {
	case "http/json":
		contentType = "application/json"
		if body, err = json.Marshal(jsonValue(request)); err != nil {
			return false, err
		}
	case "grpc": // one frame: not compressed, and its length
		contentType = "application/grpc"
		body = append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(body))), body...)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	for key, value := range e.headers {
		req.Header.Set(key, value)
	}
	if req.Header.Set("Content-Type", contentType); e.protocol == "grpc" {
		req.Header.Set("Te", "trailers")
	}
	resp, err := e.client.Do(req)
	if err != nil {
		return false, fmt.Errorf("%s: %w", req.URL.Host, cmp.Or(errors.Unwrap(err), err)) // without the whole URL
	}
	defer func() { _ = resp.Body.Close() }()                     // it was only read
	_, _ = io.Copy(io.Discard, io.LimitReader(resp.Body, 1<<20)) // the trailers follow it
	const unavailable = "14"
	switch status := cmp.Or(resp.Trailer.Get("Grpc-Status"), resp.Header.Get("Grpc-Status")); {
	case resp.StatusCode/100 != 2:
		busy = slices.Contains([]int{429, 502, 503, 504}, resp.StatusCode)
		return busy, fmt.Errorf("%s answered %s", req.URL.Host, resp.Status)
	case e.protocol == "grpc" && status != "0":
		return status == unavailable, fmt.Errorf("%s answered with the gRPC status %q", req.URL.Host, status)
	}
	return false, nil
}

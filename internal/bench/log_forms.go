//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	audit "k8s.io/apiserver/pkg/apis/audit/v1"
)

// An object is JSON of a shape that matters only to the place that writes it.
type object = map[string]any

func marshal(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	check(encoder.Encode(value))
	return bytes.TrimSpace(text.Bytes())
}

func writeGzip(path string, text []byte) {
	writeFile(path, func(w *bufio.Writer) {
		compressor := gzip.NewWriter(w)
		_, err := compressor.Write(text)
		check(errors.Join(err, compressor.Close()))
	})
}

func compress(from, to string) { writeGzip(to, must(os.ReadFile(from))) }

// rotate cuts a log into a folder of gzipped parts, as an API server with --audit-log-maxsize=100 does.
func rotate(from, to string) {
	check(os.Mkdir(to, 0o755))
	for text, hour := must(os.ReadFile(from)), 0; len(text) > 0; hour++ {
		end := bytes.LastIndexByte(text[:min(len(text), 100<<20)], '\n') + 1
		writeGzip(filepath.Join(to, fmt.Sprintf("audit-2026-03-01T%02d-00-00.000.log.gz", hour)), text[:end])
		text = text[end:]
	}
}

// rewrite writes what convert makes of each line, between a head and a tail.
func rewrite(from, to, head, separator, tail string, convert func(line []byte) []byte) {
	writeFile(to, func(w *bufio.Writer) {
		before := head
		for line := range bytes.Lines(must(os.ReadFile(from))) {
			if converted := convert(bytes.TrimSpace(line)); converted != nil {
				fmt.Fprintf(w, "%s%s", before, converted)
				before = separator
			}
		}
		fmt.Fprintln(w, tail)
	})
}

func parseEvent(line []byte) (event audit.Event) {
	check(json.Unmarshal(line, &event))
	return event
}

// atLevel returns a converter that lowers a log to a level.
func atLevel(level audit.Level) func(from, to string) {
	return func(from, to string) {
		rewrite(from, to, "", "\n", "", func(line []byte) []byte {
			event := parseEvent(line)
			if event.Level == audit.LevelRequestResponse {
				event.Level, event.ResponseObject = level, nil
			}
			if level == audit.LevelMetadata {
				event.Level, event.RequestObject = level, nil
			}
			return marshal(&event)
		})
	}
}

// toEKS writes one JSON document, as aws logs filter-log-events does.
func toEKS(from, to string) {
	rewrite(from, to, "{\"events\": [\n", ",\n", "\n]}", func(line []byte) []byte {
		return marshal(object{"logStreamName": "kube-apiserver-audit-0", "timestamp": epoch.UnixMilli(), "message": string(line)})
	})
}

func toAKS(from, to string) {
	rewrite(from, to, "", "\n", "", func(line []byte) []byte {
		return marshal(object{"category": "kube-audit", "properties": object{"pod": "kube-apiserver-0", "log": string(line)}})
	})
}

// toGKE writes the entries of a log sink, which has no stages.
func toGKE(from, to string) {
	grpcCodes := map[int32]int{400: 3, 403: 7, 404: 5, 409: 10, 422: 3}
	rewrite(from, to, "", "\n", "", func(line []byte) []byte {
		event := parseEvent(line)
		ref := event.ObjectRef
		if event.Stage != audit.StageResponseComplete || ref == nil {
			return nil
		}
		group, scope := cmp.Or(ref.APIGroup, "core"), ""
		if ref.Namespace != "" && ref.Resource != "namespaces" {
			scope = "namespaces/" + ref.Namespace
		}
		status := object{}
		if code := event.ResponseStatus.Code; code >= 400 {
			status["code"] = cmp.Or(grpcCodes[code], 13)
		}
		payload := object{
			"@type": "type.googleapis.com/google.cloud.audit.AuditLog", "serviceName": "k8s.io", "status": status,
			"methodName":         fmt.Sprintf("io.k8s.%s.%s.%s.%s", group, ref.APIVersion, ref.Resource, event.Verb),
			"resourceName":       path.Join(group, ref.APIVersion, scope, ref.Resource, ref.Name, ref.Subresource),
			"authenticationInfo": object{"principalEmail": event.User.Username},
			"requestMetadata":    object{"callerSuppliedUserAgent": event.UserAgent},
		}
		if event.RequestObject != nil {
			payload["request"] = event.RequestObject
		}
		if event.ResponseObject != nil {
			payload["response"] = event.ResponseObject
		}
		return marshal(object{"insertId": event.AuditID, "labels": event.Annotations, "protoPayload": payload,
			"resource": object{"type": "k8s_cluster"}, "timestamp": event.StageTimestamp.UTC().Format(time.RFC3339Nano)})
	})
}

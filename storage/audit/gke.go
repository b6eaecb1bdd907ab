package audit

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// httpCodes undoes GKE's translation of HTTP codes into gRPC's, as google.rpc.Code
// documents it. A Status in the response, where there is one, is more exact.
var httpCodes = map[string]string{
	"": "200", "0": "200", "1": "499", "3": "400", "4": "504", "5": "404", "6": "409", "7": "403",
	"8": "429", "9": "400", "10": "409", "11": "400", "12": "501", "14": "503", "16": "401",
}

// rewriteGKE turns an entry of Cloud Logging into a native event, unless it is
// another service's.
func (r *Reader) rewriteGKE(at Position, entry string) bool {
	entry = withIntegers(entry)
	var id, operation, labels, timestamp, payload string
	pick(entry, []string{"insertId", "operation", "labels", "timestamp", "protoPayload"}, &id, &operation, &labels, &timestamp, &payload)
	var service, method, resource, user, caller, status, request, response string
	pick(payload, []string{"serviceName", "methodName", "resourceName", "authenticationInfo", "requestMetadata", "status", "request", "response"},
		&service, &method, &resource, &user, &caller, &status, &request, &response)
	method = content(method)
	if content(service) != "k8s.io" && !strings.HasPrefix(method, "io.k8s.") {
		return false
	}
	verb := method[strings.LastIndexByte(method, '.')+1:]
	stage := "ResponseComplete"
	if member(operation, "first") == "true" && member(operation, "last") != "true" {
		stage = "ResponseStarted" // of a watch or an exec, which has a second entry
	}

	w := beginObject(r.rewritten[:0])
	w.text("kind", "Event")
	w.text("apiVersion", "audit.k8s.io/v1")
	switch {
	case response != "":
		w.text("level", "RequestResponse")
	case request != "":
		w.text("level", "Request")
	default:
		w.text("level", "Metadata")
	}
	w.raw("auditID", cmp.Or(member(operation, "id"), id))
	w.text("stage", stage)
	if member(labels, "command.gke.io/dryRun") != "" {
		w.text("requestURI", "?dryRun=All")
	}
	w.text("verb", verb)
	w.open("user")
	w.raw("username", member(user, "principalEmail"))
	w.close()
	w.raw("userAgent", member(caller, "callerSuppliedUserAgent"))

	w.open("objectRef")
	w.reference(content(resource))
	if verb == "update" {
		metadata := member(request, "metadata")
		w.raw("uid", member(metadata, "uid"))
		w.raw("resourceVersion", member(metadata, "resourceVersion"))
	}
	w.close()

	code, message := cmp.Or(httpCodes[member(status, "code")], "500"), ""
	if code != "200" {
		message = member(status, "message")
		if content(member(response, "kind")) == "Status" {
			code, message = cmp.Or(member(response, "code"), code), cmp.Or(member(response, "message"), message)
		}
	} else if verb == "create" {
		code = "201"
	}
	w.open("responseStatus")
	w.raw("code", code)
	w.raw("message", message)
	w.close()

	w.body("requestObject", request)
	w.body("responseObject", response)
	timestamp = r.timestamp(at, content(timestamp))
	w.text("requestReceivedTimestamp", timestamp)
	w.text("stageTimestamp", timestamp)
	w.annotations(labels, false)
	w.close()
	r.rewritten = w.json
	return true
}

// withIntegers turns 8080.0 back into 8080. Cloud Logging holds every number as
// a double, and some of its clients print them so.
func withIntegers(entry string) string {
	for rest, found := entry, true; found; {
		if _, rest, found = strings.Cut(rest, ".0"); found && rest != "" && strings.IndexByte(",}] \r\n", rest[0]) >= 0 {
			value := jsontext.Value(entry)
			if value.Format(jsontext.CanonicalizeRawFloats(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true)) == nil {
				return jsonwalk.View(value)
			}
			break
		}
	}
	return entry
}

// body copies a request or response without the type that GKE adds to it.
func (w *objectWriter) body(name, value string) {
	if !strings.HasPrefix(value, "{") {
		w.raw(name, value)
		return
	}
	w.open(name)
	w.copyMembers(value, "@type")
	w.close()
}

// reference writes the parts of GROUP/VERSION/[namespaces/NAMESPACE/]RESOURCE/NAME/SUBRESOURCE.
func (w *objectWriter) reference(path string) {
	next := func() (part string) {
		part, path, _ = strings.Cut(path, "/")
		return part
	}
	group, version, resource, name, subresource := next(), next(), next(), next(), next()
	if resource == "namespaces" {
		w.text("namespace", name)
		if subresource != "" && subresource != "status" && subresource != "finalize" {
			resource, name, subresource = subresource, next(), next()
		}
	}
	if group != "core" {
		w.text("apiGroup", group)
	}
	w.text("apiVersion", version)
	w.text("resource", resource)
	w.text("name", name)
	w.text("subresource", subresource)
}

package decode

import (
	"strconv"
	"strings"
	"time"

	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// event decodes an audit event in one pass over its bytes.
func (d *Decoder) event(r *record.Record, c *Change) error {
	var stage, user, target, request, received, completed string
	cursor := jsonwalk.New(jsonwalk.View(r.Data))
	cursor.Enter('{')
	for name, ok := cursor.Member(); ok; name, ok = cursor.Member() {
		switch name {
		case "level":
			c.Level = cursor.String()
		case "auditID":
			c.AuditID = cursor.String()
		case "stage":
			stage = cursor.String()
		case "requestURI":
			c.uri = cursor.Skip()
		case "verb":
			c.Verb = cursor.String()
			// Only a patch can take effect and never have its outcome logged.
			if !isWrite(c.Verb) || stage == "RequestReceived" && c.Verb != "patch" {
				return c.passOver(&cursor)
			}
		case "user":
			user = cursor.Skip()
		case "userAgent":
			c.UserAgent = cursor.String()
		case "objectRef":
			target = cursor.Skip()
		case "responseStatus":
			c.status = cursor.Skip()
		case "requestObject":
			request = cursor.Skip()
		case "responseObject":
			c.Response = d.Next(&cursor)
		case "requestReceivedTimestamp":
			received = cursor.String()
		case "stageTimestamp":
			completed = cursor.String()
		case "annotations":
			c.annotations = cursor.Skip()
		default:
			cursor.Skip()
		}
	}
	if !cursor.Done() {
		return ErrTornEvent
	}
	c.Time = parseTime(completed, received)
	pending := stage == "RequestReceived"
	if c.Verb == "" || pending && c.Verb != "patch" || stage == "ResponseStarted" || !c.readTarget(target) {
		return ErrIrrelevant
	}
	c.reader, c.Received, c.User = &d.Reader, parseTime(received, completed), unquote(member(user, "username"))
	c.Code, _ = strconv.ParseInt(member(c.status, "code"), 10, 64)
	if strings.HasPrefix(request, "{") || strings.HasPrefix(request, "[") {
		c.Request = d.Later(request)
	}
	if c.Code == 0 && !pending && c.Response.Get("metadata") != nil && c.Response.Get("kind").Text() != "Status" {
		c.Code = 200 // an exporter left the status out
	}
	c.readResult()
	if c.Name == "" && c.Verb != "deletecollection" {
		return ErrIrrelevant // a review, which is never stored, or a generated name that the log lacks
	}
	return nil
}

// passOver takes only the time from an event that changes nothing, and checks that it is whole.
func (c *Change) passOver(cursor *jsonwalk.Cursor) error {
	if cursor.Leave(); !cursor.Done() {
		return ErrTornEvent
	}
	// A search for the rare capital is quicker than one for the whole name.
	const name = `Timestamp"`
	for rest := cursor.Since(0); c.Time.IsZero(); {
		before, after, found := strings.Cut(rest, name)
		if !found {
			break
		}
		if rest = after; strings.HasSuffix(before, `"stage`) {
			c.Time = parseTime(unquote(strings.TrimLeft(rest, " :")), "")
		}
	}
	return ErrIrrelevant
}

func isWrite(verb string) bool {
	return verb == "update" || verb == "patch" || verb == "create" || verb == "delete" || verb == "deletecollection"
}

// readTarget reads an event's objectRef, and reports whether a write to it can change an object.
func (c *Change) readTarget(target string) bool {
	var ref Ref
	cursor := jsonwalk.New(target)
	cursor.Enter('{')
	for name, ok := cursor.Member(); ok; name, ok = cursor.Member() {
		switch value := cursor.String(); name {
		case "resource":
			ref.Resource = value
		case "namespace":
			ref.Namespace = value
		case "name":
			ref.Name = value
		case "uid":
			c.SentUID = value
		case "apiGroup":
			ref.Group = value
		case "apiVersion":
			c.ViaVersion = value
		case "resourceVersion":
			c.Base, _ = strconv.ParseInt(value, 10, 64)
		case "subresource":
			c.Subresource = value
		}
	}
	c.Ref, c.ViaGroup = NewRef(ref.Group, ref.Resource, ref.Namespace, ref.Name), ref.Group
	switch c.Subresource {
	case "exec", "attach", "portforward", "proxy", "token":
		return false
	}
	return ref.Resource != ""
}

// readResult works out the outcome, and the object that the write left behind.
func (c *Change) readResult() {
	switch {
	case c.option("dryRun") != "" || c.Deletes() && c.Request.Get("dryRun") != nil:
		c.Outcome = DryRun
	case c.Code == 0 || c.Code == 504:
		c.Outcome = Unknown
	case c.Code/100 != 2:
		c.Outcome = Refused
	}
	metadata := c.Response.Get("metadata")
	if c.Name == "" {
		if c.Name = metadata.Get("name").Text(); c.Name == "" {
			c.Name = nameOf(c.Request)
		}
	}
	if c.Outcome != Stored {
		if c.Invalid() && c.Subresource == "" && !c.Deletes() { // the object may never have been stored
			c.Kind = c.Request.Get("kind").Text()
		}
		return
	}
	c.UID, c.Revision = metadata.Get("uid").Text(), metadata.Get("resourceVersion").Int()
	switch kind := c.Response.Get("kind").Text(); {
	case c.UID != "" && kind != "Scale" && kind != "PartialObjectMetadata":
		c.show(c.Response)
	case c.Verb == "create" && c.Subresource == "", c.Verb == "update" && (c.Subresource == "" || c.SentUID != "" && c.Subresource != "scale"):
		// The body of such a request is the whole object, as the server decoded it.
		if c.Request != nil {
			c.Object, c.Kind, c.Replayed = c.Request, c.Request.Get("kind").Text(), true
		}
	}
	if c.UID == "" && c.Verb == "update" {
		c.UID = c.SentUID
	}
	if c.Deletes() && metadata.Get("deletionTimestamp").Blank() || c.Subresource != "status" && Released(c.Object) {
		// Servers differ in the resourceVersion that they return for a deletion.
		c.Outcome, c.Object, c.Revision, c.Replayed = Deleted, nil, 0, false
	}
}

// Deletes reports whether the write asks for a deletion, which finalizers or a grace period may put off.
func (w *Write) Deletes() bool {
	return w.Verb == "delete" || w.Verb == "deletecollection" || w.Subresource == "eviction"
}

// Released reports whether an object is being deleted, and nothing holds it back.
func Released(object *tree.Node) bool {
	metadata := object.Get("metadata")
	return !metadata.Get("deletionTimestamp").Blank() && metadata.Get("deletionGracePeriodSeconds").Int() == 0 &&
		len(metadata.Get("finalizers").Entries())+len(object.At("spec", "finalizers").Entries()) == 0
}

// member returns the text of one member of a JSON object.
func member(object, wanted string) string {
	cursor := jsonwalk.New(object)
	cursor.Enter('{')
	for name, ok := cursor.Member(); ok; name, ok = cursor.Member() {
		if value := cursor.Skip(); name == wanted {
			return value
		}
	}
	return ""
}

func unquote(value string) string {
	cursor := jsonwalk.New(value)
	return cursor.String()
}

func parseTime(text, fallback string) time.Time {
	if text == "" {
		text = fallback
	}
	t, _ := time.Parse(time.RFC3339Nano, text)
	return t.UTC()
}

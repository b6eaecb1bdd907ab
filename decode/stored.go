package decode

import (
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/crypt"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

const (
	protobufMagic = "k8s\x00"
	cborMagic     = "\xd9\xd9\xf7"
)

func (d *Decoder) revision(r *record.Record, c *Change) error {
	ref, standard := refOfKey(jsonwalk.View(r.Key))
	if ref.Name == "" {
		return ErrIrrelevant
	}
	c.Ref, c.Revision, c.Created, c.Version = ref, r.Revision, r.Created, r.Version
	if r.Deleted {
		c.Outcome = Deleted
		return nil
	}
	value := r.Data
	if crypt.Sealed(value) {
		var err error
		if value, err = d.Keys.Open(r.Key, value); err != nil {
			return err
		}
	}
	object, err := d.Value(jsonwalk.View(value))
	switch {
	case err != nil && standard:
		return err
	case err != nil || object.Get("kind").Blank() || object.Get("metadata") == nil:
		return ErrIrrelevant // another program shares the etcd
	}
	c.show(object)
	if known := schema.KindNamed(c.Kind); known != nil && !c.Custom() && known.Resource != c.Resource {
		return ErrIrrelevant // the server's own books, such as masterleases and ranges
	}
	return nil
}

// Value returns the tree of an object as etcd stores it, once decrypted.
func (d *Decoder) Value(value string) (*tree.Node, error) {
	var object *tree.Node
	d.Err = nil
	switch {
	case strings.HasPrefix(value, protobufMagic):
		// The envelope is a runtime.Unknown.
		var typeMeta, message string
		envelope := tree.Wire{Rest: value[len(protobufMagic):]}
		for envelope.Next() {
			switch envelope.Number {
			case 1:
				typeMeta = envelope.Bytes
			case 2:
				message = envelope.Bytes
			}
		}
		apiVersion, kind := tree.BytesOf(typeMeta, 1), tree.BytesOf(typeMeta, 2)
		if envelope.Failed || kind == "" {
			return nil, tree.ErrProtobuf
		}
		t := schema.Builtin(apiVersion, kind)
		if t == nil {
			t = schema.Unknown()
		}
		object = d.Protobuf(apiVersion, kind, message, t)
	case strings.HasPrefix(value, "{"):
		object = d.JSON(value)
	case strings.HasPrefix(value, cborMagic):
		text, ok := cborToJSON(value)
		if !ok {
			return nil, ErrEncoding
		}
		object = d.JSON(text)
	default:
		return nil, ErrEncoding
	}
	object.Get("metadata").Members()
	return object, d.Err
}

func (c *Change) show(object *tree.Node) {
	c.Object, c.Kind, c.UID = object, object.Get("kind").Text(), object.At("metadata", "uid").Text()
}

// nameOf returns an object's name or, if the server has yet to give it one, its prefix.
func nameOf(object *tree.Node) string {
	if name := object.At("metadata", "name").Text(); name != "" {
		return name
	}
	return object.At("metadata", "generateName").Text()
}

package decode

import (
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// document decodes an object of a dump or a manifest.
func (d *Decoder) document(r *record.Record, c *Change) error {
	d.Err = nil
	object := d.JSON(jsonwalk.View(r.Data))
	if d.Err != nil {
		return d.Err
	}
	if object.Get("items") != nil && nameOf(object) == "" {
		return ErrIrrelevant // an empty list
	}
	c.show(object)
	c.Ref = RefOfKind(object.Get("apiVersion").Text(), c.Kind, object.At("metadata", "namespace").Text(), nameOf(object))
	c.Revision = object.At("metadata", "resourceVersion").Int()
	return nil
}

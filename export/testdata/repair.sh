# 3f9a12bc45de  entry-erased (duplicate-delete)  Deployment shop/checkout
# spec.template.spec.containers[name=app].env: name=DB_HOST
#
# 1. Correct the manifest.
#
# 2. Restore the entry. The patch refuses an object that has changed since the evidence was taken,
#    and a rollout will follow it.
kubectl patch deployment checkout -n shop --type=json -p '[{"op":"test","path":"/metadata/uid","value":"uid-1"},{"op":"add","path":"/spec/template/spec/containers/0/env/-","value":{"name":"DB_HOST","value":"db.internal"}}]'


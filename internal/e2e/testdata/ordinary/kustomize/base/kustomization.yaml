resources: [search.yaml]
configMapGenerator: [{name: search, literals: [SHARDS=1]}]

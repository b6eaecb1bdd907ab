resources: [../base]
labels: [{pairs: {stage: staging}}]
images: [{name: search, newTag: next}]

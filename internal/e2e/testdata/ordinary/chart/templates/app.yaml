apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  annotations: {{ toJson .Values.annotations }}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations:
        checksum/env: {{ toJson .Values.env | sha256sum | quote }}
    spec:
      priorityClassName: {{ .Values.priorityClassName }}
      tolerations: {{ toJson .Values.tolerations }}
      imagePullSecrets:
      {{- range .Values.pullSecrets }}
      - name: {{ . }}
      {{- end }}
      containers:
      - name: app
        image: "app:{{ .Values.tag }}"
        resources: {{ toJson .Values.resources }}
        env:
        {{- range $name, $value := .Values.env }}
        - {name: {{ $name }}, value: {{ quote $value }}}
        {{- end }}
      {{- if .Values.metrics }}
      - {name: exporter, image: "exporter:1", ports: [{containerPort: 9100}]}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec:
  type: {{ .Values.serviceType }}
  selector: {app: {{ .Release.Name }}}
  ports:
  - {name: http, port: 80, nodePort: null}
  {{- if .Values.metrics }}
  - {name: metrics, port: 9100}
  {{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {{ toJson .Values.env }}
---
apiVersion: lab.example/v1
kind: Dashboard
metadata: {name: {{ .Release.Name }}}
spec:
  panels:
  {{- range $name, $_ := .Values.env }}
  - title: {{ $name }}
  {{- end }}
{{- if .Values.metrics }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-scrape}
data: {interval: 30s}
{{- end }}

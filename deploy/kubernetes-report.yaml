# Merges the shards of kubernetes-job.yaml. Its log is the report, and it fails if the gate does.
apiVersion: batch/v1
kind: Job
metadata:
  name: contend-report
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: report
          image: golang:1.26
          env:
            - name: RESULTS
              value: /results/shards
            - name: HOME
              value: /tmp
          command: [bash, -euc]
          args:
            - |
              command -v contend || go install github.com/contend/contend/cmd/contend@latest
              contend report "$RESULTS" --format html > "$RESULTS/report.html" || true
              contend report "$RESULTS"
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: contend-results

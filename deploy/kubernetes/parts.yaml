# The same work as independent parts: no operator, scheduler or keys, only volume.yaml.
apiVersion: batch/v1
kind: Job
metadata:
  name: dissim-parts
spec:
  completionMode: Indexed
  completions: 8 # Also the N of --part below.
  parallelism: 8
  template:
    spec:
      restartPolicy: OnFailure
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: dissim-data}
      containers:
        - name: part
          image: dissim-dask:0.1.0
          command: [sh, -c, 'exec dissim compute objects.npy matrix.zarr --part "`expr $JOB_COMPLETION_INDEX + 1`/8"']
          env:
            - {name: DASK_NUM_WORKERS, value: "4"}
          envFrom:
            - secretRef: {name: dissim-s3, optional: true}
          volumeMounts:
            - {name: data, mountPath: /data}
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {memory: 8Gi}

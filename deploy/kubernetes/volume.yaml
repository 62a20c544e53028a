# The folder that every pod sees as /data. With s3:// outputs, only the driver needs it, for the input.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: dissim-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 100Gi

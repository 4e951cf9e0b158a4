# wrapsel serve --config deployments/settings.yaml --watch ./incoming
name: churn
data: ./incoming
target: churn
store: ./wrapsel-store
budget: 600

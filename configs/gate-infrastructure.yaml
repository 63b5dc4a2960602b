# Destructive commands: containers, clusters, infrastructure tools and clouds. gate-context.yaml describes the format.

rules:
  - name: container_volumes
    effect: deletes volumes or containers, with the data in them
    commands:
      - docker|podman|nerdctl compose down|rm -v|--volumes
      - docker-compose|podman-compose|sail down|rm -v|--volumes
      - docker|podman|nerdctl volume rm|remove NAMES
      - docker|podman|nerdctl volume prune
      - docker|podman|nerdctl system|container prune !--filter
      - docker|podman|nerdctl rm -v|--volumes NAMES
      - docker|podman|nerdctl container rm -v|--volumes NAMES
      - docker|podman|nerdctl system prune --volumes
      - podman system reset
    stops: [docker compose down -v, docker compose -f prod.yml down --volumes, docker-compose down -v, docker volume rm pgdata,
      docker volume prune -f, docker system prune -af --volumes, docker volume create a && docker volume rm a]
    passes: [docker compose down, docker volume ls, docker run --rm -v a:/a alpine ls, docker image prune -f, docker builder prune -af]

  - name: container_sweep
    effect: removes every container, or a whole stack
    commands:
      - docker|podman|nerdctl rm $(docker*|$(podman*|$(sudo* !*--filter*|*=*
      - docker|podman|nerdctl container rm $(docker*|$(podman*
      - docker|podman|nerdctl rm $
      - docker stack rm|remove|down
      - docker service|secret rm
      - docker swarm leave -f|--force
    stops: [docker rm -f $(docker ps -aq), docker ps -aq | xargs docker rm -f, podman rm -af, docker stack rm shop]
    passes: [docker rm -f web, docker stop web, docker rmi shop:old]

  - name: cluster_delete
    effect: deletes workloads or data from a cluster
    commands:
      - kubectl|oc|k delete ns|namespace*|project*|pv|pvc*|pv/*|persistentvolume*|deploy*|sts*|statefulset*|ds|daemonset*|crd*|customresourcedefinition*|node*|secret*|svc*|service|services|service/*|ingress*|all|all,*|*,pv*|*,deploy*|*,secret*|ns/*|cluster*|volumesnapshot*|application*|cm|configmap* NAMES
      - kubectl|oc|k delete $
      - kubectl|oc|k delete --all|-A|--all-namespaces
      - kubectl|oc|k delete -f|--filename|-k|--kustomize
      - kubectl|oc|k drain --force|--delete-emptydir-data|--delete-local-data
      - kubectl|oc|k replace --force
      - kubectl|oc|k apply --prune
      - helm uninstall|delete|del|un NAMES
      - helmfile destroy|delete
      - argocd app|proj delete
      - flux uninstall|delete
      - nomad ... stop -purge
    valued: [-n, --namespace, --context]
    stops: [kubectl delete namespace shop, kubectl -n shop delete pvc data-0, kubectl delete pods --all, kubectl delete -f k8s/,
      kubectl delete deployment/web, helm uninstall shop -n prod, kubectl delete ns shop --dry-run=none]
    passes: [kubectl delete pod web-7d9c --namespace shop, kubectl delete job migrate, kubectl get ns, kubectl rollout restart deploy/web,
      kubectl delete ns shop --dry-run=client, kubectl auth can-i delete ns, helm list, kubectl create ns probe && kubectl delete ns probe]

  - name: machine_delete
    effect: deletes a cluster or a virtual machine
    commands:
      - eksctl|kops|kind delete
      - minikube|colima|limactl|multipass|lxc|incus delete
      - k3d cluster delete
      - kubeadm|talosctl|microk8s reset
      - k3s-uninstall.sh
      - vagrant|qm|pct destroy
      - virsh undefine|vol-delete|pool-delete
      - vboxmanage unregistervm --delete
    stops: [eksctl delete cluster --name prod, kubeadm reset -f, vagrant destroy -f, minikube delete --all]
    passes: [minikube stop, vagrant halt, kind get clusters]

  - name: infrastructure_destroy
    effect: destroys managed infrastructure, or the record of it
    commands:
      - terraform|tofu|terragrunt|cdktf|cdk|aws-cdk|pulumi|terramate destroy !--preview-only
      - terraform|tofu|terragrunt apply -destroy|--destroy|-replace
      - terraform|tofu|terragrunt state rm|push
      - terraform|tofu workspace delete
      - terragrunt run-all|run destroy
      - terragrunt destroy-all
      - pulumi down
      - pulumi stack rm
      - pulumi state delete
      - serverless|sls|sst remove
      - sam|amplify delete
      - copilot app|env|svc delete
      - eb terminate
      - azd down
    stops: [terraform destroy, terraform -chdir=infra apply -destroy -auto-approve, terragrunt run-all destroy, pulumi destroy -y,
      npx cdk destroy --all, terraform state rm aws_db_instance.main, serverless remove --stage prod]
    passes: [terraform plan -destroy, terraform apply plan.out, terraform state list, pulumi preview, cdk diff]

  - name: planned_destroy
    effect: applies a plan that destroys infrastructure
    commands: [terraform|tofu|terragrunt apply !-refresh-only|-destroy|--destroy]
    warned_by: '\d to change, (?:0|(\d+)) to destroy|No changes\. Your infra|Apply complete!'
    after_output: "Plan: 1 to add, 0 to change, 2 to destroy."
    stops: [terraform apply -auto-approve, tofu apply plan.out]
    passes: [terraform plan, terraform apply -refresh-only]

  - name: bucket_delete
    effect: deletes stored objects in bulk
    commands:
      - aws s3 rm --recursive
      - aws s3 rb
      - aws s3 sync --delete
      - gsutil rm -r|-R|-a
      - gsutil rm ... *\*
      - gsutil rb
      - gsutil rsync -d !-n
      - gcloud storage rm -r|-R|--recursive
      - gcloud storage rm ... *\*
      - gcloud storage rsync --delete-unmatched-destination-objects
      - az storage ... delete-batch
      - azcopy rm|remove --recursive
      - s3cmd del|rm -r|--recursive
      - mc rm -r|--recursive
      - s3cmd|mc rb
      - hdfs|hadoop dfs|fs -rm -r|-R
    stops: ["aws s3 rm s3://a --recursive", "aws --profile prod s3 rb s3://a --force", "aws s3 sync . s3://a --delete",
      "gsutil -m rm -r gs://a", "gsutil rm 'gs://a/**'", "gcloud storage rm --recursive gs://a", az storage blob delete-batch -s a]
    passes: ["aws s3 rm s3://a --recursive --dryrun", "aws s3 rm s3://a/one.txt", "aws s3 sync . s3://a", "gsutil rm gs://a/one.txt"]

  - name: cloud_delete
    effect: deletes cloud resources
    commands:
      - aws !configure|s3 * delete-*|terminate-*|batch-delete-*|purge-*|schedule-key-deletion|close-account !delete-message*|delete-tags|delete-object|delete-item|delete-change-set|delete-*-tagging|help
      - aws-nuke|cloud-nuke --no-dry-run|--force
      - gcloud !config|help ... delete|destroy
      - bq rm
      - az !config|find ... delete|purge !blob
      - remove-azresourcegroup|remove-azvm|remove-azsql*|remove-azstorage*|remove-azkeyvault*|remove-s3bucket|remove-ec2instance
      - doctl|hcloud|linode-cli|scw|oci|openstack|ibmcloud ... delete|terminate|rm
    programs: [python*]
    code: ['\.(?:delete_(?:db_\w+|bucket|stack|cluster|volume|snapshot)|terminate_instances)\(']
    cues: [boto3]
    stops: ["python -c \"boto3.client('rds').delete_db_instance(DBInstanceIdentifier='a')\"",
      aws rds delete-db-instance --db-instance-identifier prod, aws --region eu-west-1 ec2 terminate-instances --instance-ids i-1,
      aws cloudformation delete-stack --stack-name a, gcloud projects delete shop, gcloud sql instances delete main -q,
      bq rm -r -f shop, az group delete -n prod --yes, doctl compute droplet delete 1]
    passes: [aws ec2 describe-instances, aws ec2 terminate-instances --instance-ids i-1 --dry-run, aws sqs delete-message --queue-url a,
      aws rds delete-db-instance help, gcloud compute instances list, gcloud config configurations delete old, az group list,
      az deployment group what-if -g a, aws iam list-policies --query delete-x]

  - name: platform_delete
    effect: deletes a hosted application or its data
    commands:
      - heroku apps:destroy|destroy|pg:reset|addons:destroy|pg:backups:restore
      - fly|flyctl destroy
      - fly|flyctl apps|volumes|volume|vol|machine|machines|postgres|pg destroy|delete
      - vercel remove|rm
      - vercel project|projects|domains rm|remove
      - netlify sites:delete
      - railway delete|down
      - railway volume|environment delete
      - firebase firestore:delete|database:remove|hosting:disable|functions:delete
      - supabase projects|branches delete
      - wrangler delete
      - wrangler d1|queues|vectorize delete
      - wrangler r2|kv|pages bucket|namespace|project delete
      - vault secrets disable
      - modal volume rm -r|--recursive
      - runpodctl remove
      - vault kv destroy
      - vault kv metadata delete
    stops: [heroku pg:reset DATABASE_URL --confirm shop, fly apps destroy shop, firebase firestore:delete --all-collections,
      npx wrangler d1 delete shop]
    passes: [heroku logs --tail, fly deploy, vercel env ls, wrangler d1 list]

  # Most tools word it alike, so this one needs no list of them.
  - name: resource_delete
    effect: deletes a resource, with the data in it
    commands:
      - "* db|database*|cluster*|bucket*|volume*|project*|workspace*|instance*|index|indices|topic*|stack*|table*|collection*|environment*|deployment*|server*|app|apps|site*|repo|repository|catalog*|schema*|stream* delete|destroy|drop|wipe|purge|truncate|nuke"
      - "* delete|destroy|drop|wipe|purge|truncate db|database*|cluster*|bucket*|volume*|project*|workspace*|instance*|index|topic*|stack*|table*|collection*|environment*|repo|repository|all|everything"
      - "* batch|bulk delete|destroy|purge"
      - "* gmail|drive batch|bulk delete"
      - "* db:drop|db:wipe|db:reset|database:drop|database:reset|schema:drop|migrate:fresh"
    except: [echo, printf, "*grep", rg, ag, ack, git, man, which, type, cat, ls, find, sed, awk, mkdir, touch, test, "[", kubectl, oc, k, ":"]
    stops: [databricks workspace delete /Shared --recursive, atlas clusters delete main, ./admin drop database shop,
      gog gmail batch delete 1 2]
    passes: [echo drop database shop, grep -r db:reset ., atlas clusters list, rails destroy model User]

# docs:sharding-rules
rules:
  - !SHARDING
    tables:
      idem_record:
        actualDataNodes: ds_${0..1}.idem_record
        databaseStrategy:
          standard:
            shardingColumn: id
            shardingAlgorithmName: by_record_id
    shardingAlgorithms:
      by_record_id:
        type: INLINE
        props:
          algorithm-expression: ds_${Integer.parseInt(id[0..3], 16) % 2}
# docs:end
  - !SINGLE
    tables:
      - "*.*"
    defaultDataSource: ds_0
props:
  sql-show: true

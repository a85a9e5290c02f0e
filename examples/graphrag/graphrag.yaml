# Loads the tables that Microsoft GraphRAG 3 writes. The embeddings need its setting snapshots.embeddings.
# GRAPHRAG_OUTPUT is the absolute path of its output folder, and the index must have your model's dimensions.
version: 1
to: ${NEO4J_URI}
tables:
  documents: {file: "${GRAPHRAG_OUTPUT}/documents.parquet"}
  text_units: {file: "${GRAPHRAG_OUTPUT}/text_units.parquet"}
  entities: {file: "${GRAPHRAG_OUTPUT}/entities.parquet"}
  related: {file: "${GRAPHRAG_OUTPUT}/relationships.parquet"}
  communities: {file: "${GRAPHRAG_OUTPUT}/communities.parquet"}
  reports: {file: "${GRAPHRAG_OUTPUT}/community_reports.parquet"}
  embeddings:
    file: ${GRAPHRAG_OUTPUT}/embeddings.entity*description.parquet
    cast: {embedding: "float32[]"}
  parts: {table: text_units, steps: [{select: [id, document_id]}]}
  mentions: {table: entities, steps: [{select: [id, text_unit_ids]}, {explode: text_unit_ids}]}
  members: {table: communities, steps: [{select: [community, entity_ids]}, {explode: entity_ids}]}
  subcommunities: {table: communities, steps: [{filter: parent >= 0}]}
nodes:
  - {table: documents, labels: Document, key: id, columns: [title, text]}
  - {table: text_units, labels: TextUnit, key: id, columns: [text, n_tokens]}
  - {table: entities, labels: Entity, key: id, exclude: text_unit_ids}
  - {table: embeddings, labels: Entity, key: id, mode: update, columns: embedding}
  - {table: communities, labels: Community, key: community, columns: [level, title]}
  - {table: reports, labels: Community, key: community, mode: update, columns: [title, summary, full_content, rank]}
relationships:
  - table: related
    type: RELATED
    source: {label: Entity, key: {title: source}}
    target: {label: Entity, key: {title: target}}
    key: id
    endpoints: merge # a relationship may name an entity that has no row
  - table: parts
    type: HAS_TEXT_UNIT
    source: {label: Document, key: {id: document_id}}
    target: {label: TextUnit, key: id}
    optional: true
  - table: mentions
    type: MENTIONS
    source: {label: TextUnit, key: {id: text_unit_ids}}
    target: {label: Entity, key: id}
    optional: true
  - table: members
    type: IN_COMMUNITY
    source: {label: Entity, key: {id: entity_ids}}
    target: {label: Community, key: community}
    optional: true
  - table: subcommunities
    type: PART_OF
    source: {label: Community, key: community}
    target: {label: Community, key: {community: parent}}
    columns: []
indexes:
  - kind: vector
    name: entity_embedding
    label: Entity
    properties: embedding
    options: {vector.dimensions: 1536, vector.similarity_function: cosine}

// Usage: node act.js PROTO ADDRESS OBSERVATION_JSON
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const [proto, address, observation] = process.argv.slice(2);
const { PolicyService } = grpc.loadPackageDefinition(loader.loadSync(proto)).cropsteer.v1;
const client = new PolicyService(address, grpc.credentials.createInsecure());

client.act({ observation: JSON.parse(observation) }, (error, reply) => {
  if (error) throw error;
  console.log(JSON.stringify(reply));
  client.close();
});

"""cropsteer.v1.PolicyService."""

from cropsteer.registry import Evaluation
from cropsteer.scenario import Scenario
from cropsteer.v1 import policy_service_pb2 as api
from cropsteer.v1.packing import SERVICE
from cropsteer.variables import ACTIONS, Variable
from cropsteer_server.advice.adviser import Adviser
from cropsteer_server.advice.catalogue import Catalogue
from cropsteer_server.rpc import messages
from cropsteer_server.rpc.dispatch import Context, Method
from cropsteer_server.rpc.pooling import Pool


class PolicyService:
    def __init__(self, catalogue: Catalogue, adviser: Adviser) -> None:
        self._catalogue, self._adviser, self._pool = catalogue, adviser, Pool(adviser)
        self.methods = [
            Method(SERVICE, "Act", api.ActRequest, self.act),
            Method(SERVICE, "ActBatch", api.ActBatchRequest, self.act_batch),
            Method(SERVICE, "ListPolicies", api.ListPoliciesRequest, self.list_policies),
            Method(SERVICE, "DescribePolicy", api.DescribePolicyRequest, self.describe),
        ]

    async def act(self, request: api.ActRequest, context: Context) -> api.ActResponse:
        version = (await context.route(request.policy)).version_for(request.field_id)
        advice = await self._pool.advise(version, messages.read_field(request), context)
        return messages.write_field(version, advice, 0)

    async def act_batch(
        self, request: api.ActBatchRequest, context: Context
    ) -> api.ActBatchResponse:
        route = await context.route(request.policy)
        advice, answered_by = self._adviser.advise_each(route, messages.read_fleet(request))
        versions = [route.main, route.canary] if route.canary else [route.main]
        return messages.write_fleet(versions, advice, answered_by, request.HasField("packed"))

    async def list_policies(
        self, request: api.ListPoliciesRequest, context: Context
    ) -> api.ListPoliciesResponse:
        reply = api.ListPoliciesResponse(default_policy=self._catalogue.default)
        for name, policy in self._catalogue.policies.items():
            reply.policies.add(
                name=name,
                versions=policy.versions,
                aliases={alias: version.number for alias, version in policy.roles.items()},
                canary_share=policy.route.canary_share if policy.route else 0.0,
            )
        reply.policies.extend(api.PolicyListing(name=name) for name in self._catalogue.builtin)
        return reply

    async def describe(
        self, request: api.DescribePolicyRequest, context: Context
    ) -> api.DescribePolicyResponse:
        version = (await context.route(request.policy)).main
        manifest = version.manifest
        return api.DescribePolicyResponse(
            policy=messages.write_version(version),
            scenario=manifest.scenario.name,
            algorithm=manifest.algorithm,
            created=manifest.created.isoformat(),
            graph_sha256=manifest.graph_sha256,
            observations=[api.Variable(**it._asdict()) for it in version.observations],
            actions=[_action(action, manifest.scenario) for action in ACTIONS],
            needs_applied=version.needs_totals,
            evaluation=_evaluation(version.evaluation) if version.evaluation else None,
        )


def _evaluation(score: Evaluation) -> api.Evaluation:
    return api.Evaluation(
        episodes=score.episodes,
        mean_profit=score.mean_profit,
        max_profit=score.max_profit,
        deterministic_profit=score.deterministic.mean_profit,
        time=score.time.isoformat(),
    )


def _action(action: Variable, scenario: Scenario) -> api.Variable:
    described = api.Variable(**action._asdict())
    if control := scenario.actions.get(action.name):
        low, high = scenario.action_range(action.name)
        described.control.CopyFrom(api.Control(min=low, max=high, season_cap=control.season_cap))
    return described

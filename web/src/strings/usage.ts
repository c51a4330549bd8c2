import { count, translated } from './translated';

export const words = translated(
  {
    period: 'Period',
    days: (number: string) => `${number} days`,
    none: 'No model calls in this period',
    noneHelp: "The built-in agent's calls in this repository are counted here, from chats and from runs.",
    cost: 'Cost',
    calls: 'Calls',
    failed: 'Failed',
    input: 'Tokens in',
    cached: 'Cached',
    output: 'Tokens out',
    unpriced: (calls: number) =>
      `The cost of ${count(calls, 'call')} is unknown. Give a model its \`prices\` in your config to have its calls counted.`,
    perDay: (most: string) => `Tokens per day, up to ${most}`,
    by: {
      model: 'By model',
      agent: 'By agent',
      day: 'By day',
    },
    column: {
      model: 'Model',
      agent: 'Agent',
      day: 'Day (UTC)',
    },
  },
  {
    period: '时间范围',
    days: (number) => `${number} 天`,
    none: '此期间没有模型调用',
    noneHelp: '这里统计内置智能体在此仓库的对话和运行中的模型调用。',
    cost: '费用',
    calls: '调用',
    failed: '失败',
    input: '输入 token',
    cached: '其中缓存',
    output: '输出 token',
    unpriced: (calls) => `有 ${calls} 次调用的费用未知。在配置中为模型设置 \`prices\` 后，它的调用才会计入费用。`,
    perDay: (most) => `每日 token 数，最高 ${most}`,
    by: {
      model: '按模型',
      agent: '按智能体',
      day: '按日期',
    },
    column: {
      model: '模型',
      agent: '智能体',
      day: '日期（UTC）',
    },
  },
);

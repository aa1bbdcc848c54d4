import {startMockModel} from './support/mock-model.js';
import {cliEnv,CLIS} from './support/agent-clis.js';
import {callAgent,withEnv} from './support/agent-calls.js';
import {makeRepo,writeFiles} from './support/files.js';
const go=async(name,steps,f)=>{const m=await startMockModel(steps);const root=makeRepo({'t.js':''});await withEnv(await cliEnv(name,m.url),()=>f(root,{name,model:CLIS[name].model},m)).finally(m.close)};
for (const [n,acp] of [['copilot','copilot --acp --model gpt-4.1'],['gemini','gemini --acp --skip-trust --model gemini-2.5-pro'],['opencode','opencode acp']]) it(n,()=>go(n,[{text:'x'}],async(root,c,m)=>{const r=await callAgent({acp,model:n=='gemini'?'gemini-2.5-flash':n=='opencode'?c.model:undefined},root,{prompt:'FIRSTP'});const r2=await callAgent({acp},root,{conversation:r.conversation});console.log(r.usage,r.error,r2.usage,r2.error,r2.message,m.requests.at(-1).text.includes('FIRSTP'),m.requests.map(r=>r.model))}));
